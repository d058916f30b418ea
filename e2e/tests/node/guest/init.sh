#!/bin/dash
# Process 1 of the virtual machine, which makes it a Kubernetes node. The kernel's command line
# sets NODE_IP, HOST_IP and KUBELET_PORT.
set -eu
[ $$ = 1 ] || { echo "This runs only as a virtual machine's init." >&2; exit 1; }
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/busybox

# The packages were only unpacked, so do the little that their scripts would have done.
mkdir -p /proc /sys /run /busybox
mount -t proc proc /proc
busybox --install -s /busybox
for name in iptables iptables-save iptables-restore; do
    ln -s xtables-nft-multi "/usr/sbin/$name"
done
echo 'root:x:0:0::/:/bin/sh' >/etc/passwd
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
depmod

mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
# The kernel lists the disk under this name, and the kubelet looks it up.
ln -s nvme0n1 /dev/root
mount -t tmpfs tmpfs /run
mount --make-rshared /
modprobe -a virtio_pci virtio_net overlay nf_conntrack

ip link set lo up
ip link set eth0 up
ip address add "$NODE_IP/24" dev eth0
ip route add default via "$HOST_IP"
sysctl -w net.ipv4.ip_forward=1
iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE
# The API server's certificate has this name.
printf '127.0.0.1 localhost\n%s kubernetes\n' "$HOST_IP" >/etc/hosts

# Runs a daemon with its name before each line that it prints.
start() {
    "$@" 2>&1 | sed "s/^/$1: /" &
}

export KUBERNETES_SERVICE_HOST=kubernetes KUBERNETES_SERVICE_PORT=6443
cd /etc/kubernetes
start containerd --log-level=warn
start coredns
start kube-proxy --kubeconfig=kubeconfig --hostname-override=localhost --conntrack-max-per-core=0
if command -v kube-network-policies; then
    start kube-network-policies --hostname-override=localhost --disable-nri
fi
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
start kubelet --kubeconfig=kubeconfig --config=kubelet.yaml --hostname-override=localhost \
    --node-ip="$NODE_IP" --cluster-dns="$NODE_IP" --port="$KUBELET_PORT"
wait
