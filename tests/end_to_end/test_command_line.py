"""The command line itself: help, usage errors, streams and exit statuses."""

import re


def test_version(kilochain):
    assert re.fullmatch(r"kilochain \d+\.\d+\.\d+\n", kilochain.run("--version").stdout)


def test_devices_lists_the_cpu_and_explains_a_missing_gpu(kilochain):
    cpu, cuda = kilochain.json("devices")["devices"]
    assert cpu["available"] and cpu["lanes"] >= 1
    assert cuda["available"] or cuda["reason"]
    assert cpu["name"] in kilochain.run("devices").stdout
