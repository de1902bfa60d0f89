# Python imports this at its start. It takes from the gate's checkout whatever an editable
# install would take from the user's working tree.
import os
import sys


def _redirect_imports():
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec, spec_from_file_location

    here = os.path.dirname(__file__)
    with open(os.path.join(here, "trees.txt"), "rb") as file:
        trees = os.fsdecode(file.read()).split("\n")
    checkout = trees.pop(0)

    def redirect(path):
        real = os.path.realpath(path)
        for tree in trees:
            if (real + "/").startswith(tree + "/"):
                return checkout + real[len(tree):]
        return path

    # A command may name one of the user's environments, whose own packages stay where they are.
    prefix = os.path.realpath(sys.prefix)

    def redirect_source(path):
        is_installed = prefix != redirect(prefix) and os.path.realpath(path).startswith(prefix + "/")
        return path if is_installed else redirect(path)

    class Finder:
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            for finder in sys.meta_path[sys.meta_path.index(cls) + 1:]:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is None:
                    continue
                if finder is PathFinder and spec.has_location:
                    return spec
                if not spec.has_location:
                    found = list(spec.submodule_search_locations or [])
                    if found != [redirect_source(p) for p in found]:
                        spec.submodule_search_locations = [redirect_source(p) for p in found]
                    return spec
                origin = redirect_source(spec.origin)
                if origin == spec.origin:
                    return spec
                if not os.path.exists(origin):
                    raise ModuleNotFoundError("No module named %r in the commit" % name, name=name)
                return spec_from_file_location(name, origin)
            return None

    sys.path[:] = [redirect_source(path) for path in sys.path if path != here]
    sys.meta_path.insert(0, Finder)

    # Each checkout of a nested run has its own copy of this file, which runs in the same way.
    hidden = PathFinder.find_spec("sitecustomize")
    if hidden is not None and hidden.loader is not None:
        hidden.loader.exec_module(module_from_spec(hidden))


if sys.version_info[0] >= 3:
    _redirect_imports()
