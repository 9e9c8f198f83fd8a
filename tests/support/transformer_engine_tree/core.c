int hipInit(unsigned flags);

int nvte_start(void) { return hipInit(0); }

float nvte_twice(float x) { return 2 * x; }
