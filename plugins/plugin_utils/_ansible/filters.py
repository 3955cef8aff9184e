"""Turns a rule into a Jinja filter."""

from __future__ import annotations

import functools
from typing import Any, Callable

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ...module_utils._core.errors import NodenameError


def as_filter(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a rule so that its errors are filter errors, and an undefined argument is reported as undefined."""

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        for argument in (*args, *kwargs.values()):
            # Before ansible-core 2.19, undefined values reach the filter.
            if isinstance(argument, Undefined):
                argument._fail_with_undefined_error()
        try:
            return function(*args, **kwargs)
        except NodenameError as error:
            message = str(error)
        # Raised outside the handler, or Ansible would print the message twice.
        raise AnsibleFilterError(message)

    return wrapper
