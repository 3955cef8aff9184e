#!/bin/sh
# Usage: enter.sh ROOT PYTHON_PREFIX KUBECTL COMMAND...
# Runs COMMAND with ROOT as its root. Start it in new user and mount namespaces. It ends in exec, so COMMAND keeps the
# process id and the pipes.
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin
root=$1 prefix=$2 kubectl=$3
shift 3

# Not recursive, since a mount below would stay writable. Where there is one, the kernel refuses.
lend() {
    mount -n --bind "$1" "$root$2"
    mount -n -o remount,bind,ro "$root$2"
}

for folder in /usr /bin /sbin /lib /lib64; do
    if [ -d "$folder" ] && [ ! -L "$folder" ]; then lend "$folder" "$folder"; fi
done
case $prefix in /usr | /usr/*) ;; *) lend "$prefix" "$prefix" ;; esac
lend "$kubectl" /opt/test/kubectl
for device in null urandom; do mount -n --bind "/dev/$device" "$root/dev/$device"; done
mount -n --bind "$root/opt/test/bin" "$root/usr/local/bin"

# Hide the machine's own units and Kubernetes programs.
for folder in /usr/lib/systemd /usr/local/lib/systemd; do
    if [ -d "$folder" ]; then lend "$root/opt/test/empty" "$folder"; fi
done
for program in kubeadm kubelet kubectl systemctl journalctl; do
    [ -f "/usr/bin/$program" ] || continue
    file=$(readlink -f "/usr/bin/$program")
    if [ -f "$root$file" ]; then mount -n --bind /dev/null "$root$file"; fi
done
# Modules get only Python's standard library, as on a node.
for folder in "$prefix"/lib/python3*/site-packages; do
    if [ -d "$folder" ]; then lend "$root/opt/test/empty" "$folder"; fi
done

exec chroot "$root" /usr/bin/env -i PATH=/usr/local/bin:/usr/bin:/bin HOME=/root LANG=C.UTF-8 \
    PYTHONPATH=/opt/test/python PYTHONNOUSERSITE=1 "$@"
