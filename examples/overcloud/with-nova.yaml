# Nova rebuilds a server whose image parameter changes, which wipes its disk.
resource_registry:
  Overcloud::Server: servers/nova-server.yaml
parameter_defaults:
  Flavor: baremetal
  # The first becomes nic1, over which the node reaches Heat.
  Networks: [network: provisioning, network: internal]
