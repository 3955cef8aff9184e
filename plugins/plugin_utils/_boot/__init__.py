"""The program nodename-boot, which runs on an instance without Ansible."""
