---
__nodename_default_hosts: ""
__nodename_no_default: rename needs the hosts named. Set nodename_hosts, as in -e nodename_hosts=worker-a.
