"""The only package that imports Ansible."""
