"""Turns a rule into a Jinja filter."""

from __future__ import annotations

import functools
from typing import Any, Callable

from ansible import errors
from jinja2 import Undefined

from ...module_utils._core.errors import NodenameError

# ansible-core 2.19 renamed it, and the old name is on its way out.
_FilterError = getattr(errors, "AnsibleTemplatePluginError", None) or errors.AnsibleFilterError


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
        raise _FilterError(message)

    return wrapper
