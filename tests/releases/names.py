"""The public names of the packages that scripts import: recording them, and finding what has gone."""

import ast
import dataclasses
import enum
import inspect
import pkgutil
from importlib import import_module

from pydantic import BaseModel

PACKAGES = ("app.judging", "app.formats")
POSITIONAL = ("positional_only", "positional_or_keyword")


def public_names():
    """Each module's names: those that it defines without a leading underscore, and those in `__all__`."""
    modules = list(PACKAGES)
    for package in PACKAGES:
        modules += [
            found.name for found in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
        ]
    return {name: _names_of(import_module(name)) for name in sorted(modules)}


def describe(value):
    if inspect.isclass(value) and value.__module__.partition(".")[0] != "builtins":
        return _describe_class(value)
    if inspect.isroutine(value) and callable(value):  # a cached property counts as a routine
        return {"parameters": _parameters(value)}
    return {}


def lost_names(module_name, recorded):
    """What a script written against `recorded` would now miss, in sentences."""
    try:
        module = import_module(module_name)
    except ModuleNotFoundError:
        return [f"{module_name} has gone"]
    lost = []
    for name, then in recorded.items():
        if hasattr(module, name):
            lost += differences(f"{module_name}.{name}", then, getattr(module, name))
        else:
            lost.append(f"{module_name}.{name} has gone")
    return lost


def differences(path, then, value):
    now, lost = describe(value), []
    if "parameters" in then:
        if not callable(value):
            return [f"{path} can no longer be called"]
        lost += _changed_parameters(path, then["parameters"], _parameters(value))
    for name, constant in then.get("members", {}).items():
        if not hasattr(value, name) or getattr(value, name).value != constant:
            lost.append(f"{path}.{name} is no longer {constant!r}")
    for name in then.get("fields", []):
        if name not in now.get("fields", []) and not hasattr(value, name):
            lost.append(f"{path}.{name} has gone")
    for name, attribute in then.get("attributes", {}).items():
        if hasattr(value, name):
            lost += differences(f"{path}.{name}", attribute, getattr(value, name))
        elif name not in now.get("fields", []):
            lost.append(f"{path}.{name} has gone")
    return lost


def _names_of(module):
    defined = set(_defined_in(ast.parse(inspect.getsource(module)).body))
    names = {name for name in defined if not name.startswith("_")} | set(getattr(module, "__all__", ()))
    return {name: describe(getattr(module, name)) for name in sorted(names) if hasattr(module, name)}


def _defined_in(statements):
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))
        elif isinstance(node, ast.If | ast.Try | ast.With):
            yield from _defined_in([*node.body, *getattr(node, "orelse", [])])


def _describe_class(cls):
    if issubclass(cls, enum.Enum):
        found = {"members": {name: member.value for name, member in cls.__members__.items()}}
    else:
        found = {"parameters": _parameters(cls), "fields": _fields(cls)}
    # What a library's base class brings is that library's promise, not ours.
    ours = [
        base for base in cls.__mro__ if base.__module__.partition(".")[0] == cls.__module__.partition(".")[0]
    ]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    names -= {*found.get("members", ()), *found.get("fields", ()), "model_config"}
    attributes = {name: getattr(cls, name) for name in sorted(names)}
    found["attributes"] = {
        name: {} if inspect.isclass(value) else describe(value) for name, value in attributes.items()
    }
    return found


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    if issubclass(cls, BaseModel):
        return list(cls.model_fields)
    return list(getattr(cls, "_fields", None) or inspect.get_annotations(cls))


def _parameters(function):
    """By name, in order: its kind, with a `?` where it may be left out."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):  # built in, such as an exception's constructor
        return {}
    return {
        parameter.name: parameter.kind.name.lower() + ("" if _is_required(parameter) else "?")
        for parameter in parameters
    }


def _is_required(parameter):
    return parameter.default is parameter.empty and not parameter.kind.name.startswith("VAR_")


def _changed_parameters(path, then, now):
    def positional(parameters):
        return [name for name, kind in parameters.items() if kind.startswith(POSITIONAL)]

    lost = []
    for name, kind in then.items():
        if kind.startswith("var_"):
            if kind not in now.values():
                lost.append(f"{path} has lost *{name}")
        elif name not in now:
            lost.append(f"{path} has lost the parameter {name}")
        elif name in positional(then) and positional(now)[positional(then).index(name) :][:1] != [name]:
            lost.append(f"{path} takes {name} in another position")
        elif now[name].startswith("positional_only") and not kind.startswith("positional_only"):
            lost.append(f"{path} no longer takes {name} by keyword")
    for name, kind in now.items():
        if not kind.endswith("?") and then.get(name, "?").endswith("?"):
            lost.append(f"{path} now requires {name}")
    return lost
