"""What `spack-jax install` does. Each step takes the last one's answer, and never asks back.

request      the spec, parsed                          request.py
site         the machine's ROCm and Python             _site.py
selection    the newest release that fits both         _selection.py
plan         its files, requirements and variables     plan.py
result       what an engine made of the plan           _engines.py
state        the record of that, in the folder         folder.py, _state.py
checkup      what a job will make of it                _checkup.py, _first_jit.py
"""
