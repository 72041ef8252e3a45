"""A recorded flow.

Give each variable as NAME=VALUE, a vault as vault=ID, and each secret in the environment.
"""

import json
import os
import sys

import webtiller

variables = dict(argument.split("=", 1) for argument in sys.argv[1:])
names = [name for name in PLACEHOLDERS if name not in variables]
vault = None
if "vault" in variables and any(name.startswith("vault.") for name in names):
    vault = webtiller.Vault(variables.pop("vault"))
    names = [name for name in names if not name.startswith("vault.")]
if missing := [name for name in names if name not in os.environ]:
    sys.exit(f"there is no value for {', '.join(missing)}\n\n{__doc__}")
secrets = {name: os.environ[name] for name in names}


def step(**recorded):
    flow = recorded if "lines" in recorded else {"steps": [recorded]}
    result = session.run_flow({"version": 2, **flow}, variables)
    if result.error:
        sys.exit(str(result.error))
    for data in [*result.data, *result.values.values()]:
        print(data if isinstance(data, str) else json.dumps(data))


with webtiller.Session(sensitive_data=secrets, vault=vault) as session:
    STEPS
