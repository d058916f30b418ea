apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
clusterDomain: cluster.local
resolvConf: ""
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
# For the counts of probes.
readOnlyPort: 10255
# Measuring every container's disk is slow under emulation.
localStorageCapacityIsolation: false
evictionHard: {memory.available: 50Mi}
runtimeRequestTimeout: 10m
