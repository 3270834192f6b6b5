heat_template_version: 2018-08-31
description: A server that Nova starts, on bare metal or as a virtual machine.

parameters:
  hostname: {type: string}
  image: {type: string}
  Flavor: {type: string}
  Networks: {type: json}

resources:
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: hostname}
      image: {get_param: image}
      flavor: {get_param: Flavor}
      networks: {get_param: Networks}
      config_drive: true
      user_data_format: SOFTWARE_CONFIG
      software_config_transport: POLL_SERVER_HEAT

outputs:
  server:
    value:
      id: {get_resource: server}
      hostname: {get_param: hostname}
