"""The workflows that other code has to know. A cordon or a lock has the name of the workflow that made it."""

DRAIN = "drain"
INSTALL = "install"
REMOVE = "remove"
RENAME = "rename"
UPGRADE = "upgrade"
