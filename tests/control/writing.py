"""Random control files, written out in the many ways that programs and people do."""

from control.study import KEYS

MODELS = [
    ({"NSsites": "0 1 2 7 8"}, ["M0", "M1a", "M2a", "M7", "M8"]),
    ({"model": 0, "NSsites": "3", "ncatG": 2}, ["M3(2)"]),
    ({"model": 0, "NSsites": "8", "fix_omega": 1, "omega": 1}, ["M8a"]),
    ({"model": 1}, ["free-ratio"]),
    ({"model": 2, "NSsites": "2", "fix_omega": 1, "omega": 1}, ["A_null"]),
    ({"model": 3, "NSsites": "2", "foreground": "clade(cod, doe)"}, ["CmC"]),
    ({"models": "m0, M3(2) a_null A", "tests": "A_null:A"}, ["M0", "M3(2)", "A_null", "A"]),
    ({"models": "M0 branch", "foreground": "each"}, ["M0", "branch"]),
    ({"runmode": -2}, ["M0"]),
]
IDLE_KEYS = {"noisy": 9, "aaRatefile": "absent.dat", "Small_Diff": ".5e-6", "method": 1, "rho": 0.3}


def random_settings(rng):
    """Keys with their values, and the names of the models that they select."""
    keys, names = rng.choice(MODELS)
    keys = KEYS | keys | dict(rng.sample(sorted(IDLE_KEYS.items()), rng.randint(0, 5)))
    keys |= {"CodonFreq": rng.randrange(6), "seed": rng.randrange(10**6), "fix_kappa": 1}
    return keys | {"kappa": rng.randint(1, 999) / 100, "icode": rng.choice([0, 3, 8])}, names


def write_control(rng, keys):
    lines = []
    for key, value in rng.sample(sorted(keys.items()), len(keys)):
        if not isinstance(value, str):
            value = rng.choice(["{}", "{:.2f}", "{:+.7e}", "{};", "{} as before"]).format(value)
        elif key.endswith("file"):
            value = rng.choice(["{}", "./{}", '"{}"', "'{}'"]).format(value)
        lines += [
            rng.choice(["", " \t", "* model = 3", "# don't", "// end", "-----", "*" * 300]),
            rng.choice(["", "   ", "\t"])
            + rng.choice([str, str, str.lower, str.upper])(key)
            + rng.choice([" = ", "=", " =", "= ", "\t=\t", "\u00a0=\u00a0"])
            + value
            + rng.choice(["", " ", " * 0: it's off; icode = 1", "\t# 1 2 3", " * caf\udce9"]),
        ]
    end = rng.choice(["\n", "\r\n", "\r"])
    return rng.choice(["", "\ufeff"]) + end.join(lines) + rng.choice(["", end])
