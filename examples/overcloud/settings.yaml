heat_template_version: 2018-08-31
description: One node's network, hosts file and hiera data.

parameters:
  role: {type: string}
  index: {type: number}
  role_data: {type: json}
  common_data: {type: json}
  network: {type: json}
  nodes: {type: json}
  shared: {type: json, hidden: true}

resources:
  node:
    type: OS::Heat::Value
    properties:
      type: json
      value:
        yaql:
          data: {nodes: {get_param: nodes}, role: {get_param: role}, index: {get_param: index}}
          # The nodes are no list while Heat validates the stack.
          expression: >
            let(d => $.data) -> switch(isList($d.nodes) => $d.nodes, true => [])
              .where($.role = $d.role).skip(int($d.index)).first({})

  network_config:
    type: OS::Heat::StructuredConfig
    properties:
      group: os-apply-config
      config:
        os_net_config: {get_param: network}
        hosts: {get_param: [shared, hosts]}
  network_deployment:
    type: OS::Heat::StructuredDeployment
    properties:
      server: {get_attr: [node, value, id]}
      config: {get_resource: network_config}
      signal_transport: HEAT_SIGNAL
      input_values:
        address: {list_join: [/, [{get_attr: [node, value, address]}, '24']]}

  hiera_config:
    type: OS::Heat::StructuredConfig
    properties:
      group: hiera
      config:
        hierarchy: [node, role, common, all_nodes, passwords]
        datafiles:
          node:
            role: {get_param: role}
            internal_ip: {get_attr: [node, value, address]}
          role: {get_param: role_data}
          common: {get_param: common_data}
          all_nodes: {get_param: [shared, hiera]}
          passwords: {get_param: [shared, passwords]}
  hiera_deployment:
    type: OS::Heat::StructuredDeployment
    properties:
      server: {get_attr: [node, value, id]}
      config: {get_resource: hiera_config}
      signal_transport: HEAT_SIGNAL
