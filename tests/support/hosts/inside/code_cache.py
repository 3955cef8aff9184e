"""Keeps the bytecode of what is imported from a zip file. Compiling Ansible's payload is most of a module's time."""

import _imp
import hashlib
import marshal
import os
import zipimport

FOLDER = "/opt/test/bytecode"
real_compile = getattr(zipimport, "_compile_source", None)


def compile_source(pathname, source, *more):
    path = f"{FOLDER}/{hashlib.sha256(source).hexdigest()}"
    if os.path.exists(path):
        with open(path, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, pathname)
        return code
    code = real_compile(pathname, source, *more)
    os.makedirs(FOLDER, exist_ok=True)
    with open(f"{path}.{os.getpid()}", "wb") as file:
        marshal.dump(code, file)
    os.replace(file.name, path)
    return code


def install():
    if real_compile:
        zipimport._compile_source = compile_source
