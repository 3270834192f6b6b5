# For Ironic without Nova, and for servers that are installed already.
resource_registry:
  Overcloud::Server: servers/ironic-server.yaml
