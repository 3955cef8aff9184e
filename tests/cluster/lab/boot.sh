#!/bin/bash
# boot.sh FOLDER NUMBER SWITCH_PID IMAGES DOWNLOADS
# PID 1 of one host, already in namespaces of its own. Builds the host's network and root, then becomes systemd.
set -euo pipefail
if [[ $$ != 1 ]]; then
  echo "boot.sh is for the lab to run, as PID 1 of new namespaces" >&2
  exit 1
fi
folder=$1 number=$2 switch=/proc/$3/ns/net images=$4 downloads=$5
umask 022

bind_read_only() {
  mount --bind "$1" "$2"
  mount -o remount,bind,ro "$2"
}

# One cable to the switch. The default route ends there, because the switch has no uplink.
connect() {
  ip link add eth0 type veth peer name "port$number" netns "$switch"
  nsenter --net="$switch" ip link set "port$number" master br0 up
  ip link set lo up
  ip link set eth0 up
  ip address add "10.77.0.1$number/24" dev eth0
  ip route add default via 10.77.0.1
  ip route add unreachable 169.254.0.0/16
  [[ ! -e /proc/net/ipv6_route ]] || ip -6 route add unreachable fd00:ec2::254/128
  for peer in {1..9}; do
    ((peer == number)) || ip route add "10.244.10$peer.0/24" via "10.77.0.1$peer"
  done
}

# The root is a plain folder, as containerd cannot put overlayfs on overlayfs.
# Only /usr and /etc come from the real machine, copy-on-write.
mount_root() {
  mkdir -p "$folder/root"
  mount --bind "$folder/root" "$folder/root"
  cd "$folder/root"
  mkdir -p dev etc home proc root run sys tmp usr var/{cache,lib,log,tmp} opt/lab/{files,images,downloads}
  chmod 1777 tmp var/tmp
  ln -sfn /run var/run
  for name in bin sbin lib lib64; do ln -sfn "usr/$name" "$name"; done
  for name in etc usr; do
    mkdir -p "$folder/$name".{upper,work}
    mount -t overlay -o "lowerdir=/$name,upperdir=$folder/$name.upper,workdir=$folder/$name.work" overlay "$name"
  done
  mkdir -p "$folder"/local/{bin,sbin}
  mount --bind "$folder/local" usr/local
  mount -t tmpfs -o mode=755 tmpfs run
  bind_read_only "$folder/files" opt/lab/files
  bind_read_only "$images" opt/lab/images
  bind_read_only "$downloads" opt/lab/downloads
}

pretend_sysctl() {
  local file=$folder/sysctl.${1//\//.}
  echo "$2" >"$file"
  mount --bind "$file" "proc/sys/$1"
}

# Only the network's sysctls are the host's own. The rest are read-only, and
# those that the kubelet insists on are plain files with the values it wants.
mount_proc() {
  mount -t proc proc proc
  mount --bind proc/sys/net proc/sys/net
  mount --rbind proc/sys proc/sys
  mount -o remount,bind,ro proc/sys
  [[ ! -e proc/sysrq-trigger ]] || bind_read_only proc/sysrq-trigger proc/sysrq-trigger
  pretend_sysctl vm/overcommit_memory 1
  pretend_sysctl vm/panic_on_oom 0
  pretend_sysctl kernel/panic 10
  pretend_sysctl kernel/panic_on_oops 1
  pretend_sysctl kernel/keys/root_maxkeys 1000000
  pretend_sysctl kernel/keys/root_maxbytes 25000000
  pretend_sysctl kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
  echo 1 >proc/sys/net/ipv4/ip_forward
}

# In the cgroup namespace, each hierarchy shows this host's subtree only.
mount_sys() {
  mount -t sysfs -o ro sysfs sys
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  for path in /sys/fs/cgroup/*; do
    if [[ -L $path ]]; then
      cp -P "$path" ".$path"
      continue
    fi
    mkdir ".$path"
    case ${path##*/} in
      unified) mount -t cgroup2 cgroup2 ".$path" ;;
      systemd) mount -t cgroup -o none,name=systemd cgroup ".$path" ;;
      *) mount -t cgroup -o "${path##*/}" cgroup ".$path" ;;
    esac
  done
}

# No disks and no kernel log. The kubelet exits unless it can open /dev/kmsg.
mount_dev() {
  mount -t tmpfs -o mode=755 tmpfs dev
  mkdir dev/{pts,shm}
  cp -a /dev/{full,null,random,tty,urandom,zero} dev/
  mount -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
  ln -s null dev/kmsg
}

enter_root() {
  mkdir .machine
  pivot_root . .machine
  cd /
  umount --lazy /.machine
  rmdir /.machine
  mount --make-rshared /
  hash -r
}

# Runs after enter_root, where no path and no link can lead to the real machine's files.
configure() {
  rm -rf /etc/{apt,cni,containerd,docker,kubernetes,sudoers.d,systemd/system,dpkg/dpkg.cfg.d} /etc/rc?.d \
    /etc/{environment,environment.d,gitconfig,npmrc,pip.conf,wgetrc,shadow-,gshadow,gshadow-} /etc/profile.d/* \
    /etc/ssh/ssh_host_* /etc/{default,sysconfig}/kubelet /usr/lib/systemd/system/kubelet.service* \
    /usr/bin/{kubeadm,kubectl,kubelet,crictl,docker*} /usr/sbin/policy-rc.d
  cp -r --remove-destination --no-preserve=mode /opt/lab/files/. /
  ln -sf /opt/lab/images/{etcdctl,etcdutl} /usr/bin/
  chmod 600 /etc/shadow /etc/ssh/ssh_host_ed25519_key
  chmod 440 /etc/sudoers.d/lab
  chown -R 1000:1000 /home/*
  mkdir -p /etc/apt/{apt.conf.d,keyrings,preferences.d,sources.list.d,trusted.gpg.d} /var/log/apt \
    /var/lib/apt/lists/partial /var/cache/apt/archives/partial /var/lib/dpkg/{alternatives,info,triggers,updates}

  # These would act on the kernel or the hardware, which the real machine shares.
  for unit in systemd-{binfmt,logind,modules-load,pstore,random-seed,remount-fs,sysctl,timesyncd,udevd}.service \
    systemd-journald-audit.socket proc-sys-fs-binfmt_misc.automount dev-hugepages.mount {getty,timers}.target \
    sys-kernel-{config,debug,tracing}.mount sys-fs-fuse-connections.mount; do
    ln -s /dev/null "/etc/systemd/system/$unit"
  done
  mkdir /etc/systemd/system/multi-user.target.wants
  ln -s /usr/lib/systemd/system/{containerd,ssh}.service /etc/systemd/system/multi-user.target.wants/
}

connect
mount_root
mount_proc
mount_sys
mount_dev
enter_root
[[ -e /opt/lab/configured ]] || configure
touch /opt/lab/configured
if [[ -s /etc/hostname ]]; then hostname --file /etc/hostname; else hostname localhost; fi
exec env -i container=lab setpriv --bounding-set -sys_time,-sys_module,-sys_rawio,-syslog,-audit_control \
  /usr/lib/systemd/systemd
