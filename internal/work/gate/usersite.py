# Python runs this for the user's site directory, which the gate has moved here. It brings in
# the gate's sitecustomize where a command has replaced PYTHONPATH, and puts the real directory back.
import os
import site
import sys


def _add_guard():
    guard = os.path.dirname(site.USER_BASE)
    sys.path.insert(0, guard)
    paths = os.environ.get("PYTHONPATH", "")
    if guard not in paths.split(":"):
        os.environ["PYTHONPATH"] = guard + ":" + paths if paths else guard


def _use_real_directory():
    sys.path[:] = [path for path in sys.path if path != site.USER_SITE]
    del os.environ["PYTHONUSERBASE"]
    if os.environ.get("PARLEY_PYTHONUSERBASE"):
        os.environ["PYTHONUSERBASE"] = os.environ["PARLEY_PYTHONUSERBASE"]
    sys.modules.pop("sysconfig", None)  # Where it is loaded this early, it remembers the directory.
    site.USER_BASE = None
    site.USER_SITE = None
    if os.path.isdir(site.getusersitepackages()):
        site.addsitedir(site.USER_SITE)


_add_guard()
_use_real_directory()
