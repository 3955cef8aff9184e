"""The workflows that other code has to know. A cordon or a lock has the name of the workflow that made it."""

DRAIN = "drain"
INSTALL = "install"
RECONFIGURE = "reconfigure"
REMOVE = "remove"
RENAME = "rename"
RENEW = "renew"
UPGRADE = "upgrade"
