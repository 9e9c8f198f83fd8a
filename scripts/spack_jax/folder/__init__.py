"""An install folder: a link to one of its generations, each a whole venv that owns its files.

`update` brings a folder in line with a plan. `engines` unpacks the wheels in the home, `change`
makes a new generation from them and the user's packages, and `checkup` tries it before the switch.
"""
