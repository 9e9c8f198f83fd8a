"""What `spack-jax install` does. Each step takes the last one's answer, and never asks back.

request      the spec, parsed                            request.py
site         the machine's ROCm and Python               _site.py
selection    the newest release that fits both           _selection.py
plan         its files, requirements and variables       plan.py, _defaults.py
build        what an engine made of it, in the store     _engines.py, _store.py
checkup      what a job will make of that                _checkup.py, _first_jit.py
folder       the user's venv, switched to it             folder.py, _venv.py, _switch.py
"""
