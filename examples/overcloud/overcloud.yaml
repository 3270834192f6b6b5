heat_template_version: 2018-08-31
description: >
  Controllers and compute nodes, configured by Puppet in numbered steps.
  docs/guides/overcloud.md is the guide.

parameters:
  ControllerCount: {type: number, default: 1, constraints: [range: {min: 1, max: 40}]}
  ControllerImage: {type: string, default: overcloud-full}
  ControllerData: {type: json, default: {}, description: Hiera data for this role.}
  ComputeCount: {type: number, default: 1, constraints: [range: {min: 0, max: 150}]}
  ComputeImage: {type: string, default: overcloud-full}
  ComputeData: {type: json, default: {}, description: Hiera data for this role.}
  CommonData: {type: json, default: {}, description: Hiera data for all nodes.}
  InternalPrefix:
    type: string
    default: 172.16.2.
    description: The start of the internal /24. Controllers count from 10, and compute nodes from 50.
    constraints:
      - {allowed_pattern: '(\d{1,3}\.){3}', description: 'Give three numbers, each followed by a dot.'}
  NetworkConfig:
    type: json
    description: What os-net-config gets. The input "address" is the node's internal address.
    default:
      network_config:
        - {type: interface, name: nic1, use_dhcp: true}
        - {type: interface, name: nic2, addresses: [ip_netmask: {get_input: address}]}
  DeployIdentifier:
    type: string
    default: ''
    description: Change this to run the steps again although no data has changed.

resources:
  # Heat makes each password once, and keeps it across updates.
  AdminPassword: {type: OS::Heat::RandomString}
  DatabasePassword: {type: OS::Heat::RandomString}
  RabbitPassword: {type: OS::Heat::RandomString}

  # These groups wait for no agent, so that each node can learn of all others.
  Controller:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: ControllerCount}
      resource_def:
        type: Overcloud::Server
        properties:
          hostname: {list_join: ['-', [{get_param: OS::stack_name}, controller, '%index%']]}
          image: {get_param: ControllerImage}
  Compute:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: ComputeCount}
      resource_def:
        type: Overcloud::Server
        properties:
          hostname: {list_join: ['-', [{get_param: OS::stack_name}, compute, '%index%']]}
          image: {get_param: ComputeImage}

  # Each node with its role and internal address. A new role needs a line here.
  Nodes:
    type: OS::Heat::Value
    properties:
      value:
        yaql:
          data:
            prefix: {get_param: InternalPrefix}
            roles:
              - {name: controller, first: 10, servers: {get_attr: [Controller, server]}}
              - {name: compute, first: 50, servers: {get_attr: [Compute, server]}}
          # Heat also evaluates this to validate the stack, when the servers are still null.
          expression: >
            let(prefix => $.data.prefix) -> $.data.roles.selectMany(
              let(role => $) -> coalesce($role.servers, []).where($ != null).enumerate().select(
                {id => $[1].id, hostname => $[1].hostname, role => $role.name,
                 address => concat($prefix, str($role.first + $[0]))})).toList()

  # What all nodes share.
  Shared:
    type: OS::Heat::Value
    properties:
      type: json
      value:
        servers: {yaql: {data: {get_attr: [Nodes, value]}, expression: 'coalesce($.data, []).toDict($.hostname, $.id)'}}
        hosts:
          yaql:
            data: {get_attr: [Nodes, value]}
            expression: coalesce($.data, []).select(concat($.address, ' ', $.hostname)).join('\n')
        hiera:
          yaql:
            data: {get_attr: [Nodes, value]}
            expression: >
              coalesce($.data, []).groupBy($.role).selectMany([
                [concat($[0], '_node_names'), $[1].select($.hostname).toList()],
                [concat($[0], '_node_ips'), $[1].select($.address).toList()]]).toDict($[0], $[1])
        passwords:
          admin_password: {get_attr: [AdminPassword, value]}
          database_password: {get_attr: [DatabasePassword, value]}
          rabbit_password: {get_attr: [RabbitPassword, value]}

  ControllerSettings:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: ControllerCount}
      resource_def:
        type: settings.yaml
        properties:
          role: controller
          index: '%index%'
          role_data: {get_param: ControllerData}
          common_data: {get_param: CommonData}
          network: {get_param: NetworkConfig}
          nodes: {get_attr: [Nodes, value]}
          shared: {get_attr: [Shared, value]}
  ComputeSettings:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: ComputeCount}
      resource_def:
        type: settings.yaml
        properties:
          role: compute
          index: '%index%'
          role_data: {get_param: ComputeData}
          common_data: {get_param: CommonData}
          network: {get_param: NetworkConfig}
          nodes: {get_attr: [Nodes, value]}
          shared: {get_attr: [Shared, value]}

  # Heat repeats a deployment only if its inputs change, so this input follows all data.
  Revision:
    type: OS::Heat::Value
    properties:
      type: string
      value:
        digest:
          - sha256
          - list_join:
              - ''
              - - {get_param: DeployIdentifier}
                - {get_param: ControllerData}
                - {get_param: ComputeData}
                - {get_param: CommonData}
                - {get_param: NetworkConfig}
                - {get_attr: [Shared, value]}

  Manifest:
    type: OS::Heat::SoftwareConfig
    properties:
      group: puppet
      inputs: [name: step, name: revision]
      config: {get_file: site.pp}

  # A step is complete when Puppet has succeeded on every node.
  Step1:
    type: OS::Heat::SoftwareDeploymentGroup
    depends_on: [ControllerSettings, ComputeSettings]
    properties:
      servers: {get_attr: [Shared, value, servers]}
      config: {get_resource: Manifest}
      signal_transport: HEAT_SIGNAL
      input_values: {step: '1', revision: {get_attr: [Revision, value]}}
  Step2:
    type: OS::Heat::SoftwareDeploymentGroup
    depends_on: Step1
    properties:
      servers: {get_attr: [Shared, value, servers]}
      config: {get_resource: Manifest}
      signal_transport: HEAT_SIGNAL
      input_values: {step: '2', revision: {get_attr: [Revision, value]}}
  Step3:
    type: OS::Heat::SoftwareDeploymentGroup
    depends_on: Step2
    properties:
      servers: {get_attr: [Shared, value, servers]}
      config: {get_resource: Manifest}
      signal_transport: HEAT_SIGNAL
      input_values: {step: '3', revision: {get_attr: [Revision, value]}}

outputs:
  servers:
    description: The servers by host name. Without Nova, each has the image and config drive to give Ironic.
    value:
      yaql:
        data: [{get_attr: [Controller, server]}, {get_attr: [Compute, server]}]
        expression: $.data.flatten().where($ != null).toDict($.hostname, $)
  rc:
    description: The administrator's rc file, for the Keystone that your Puppet classes set up.
    value:
      str_replace:
        template: |
          export OS_AUTH_URL=http://%prefix%10:5000/v3
          export OS_USERNAME=admin
          export OS_PASSWORD=%password%
          export OS_PROJECT_NAME=admin
          export OS_USER_DOMAIN_NAME=Default
          export OS_PROJECT_DOMAIN_NAME=Default
        params:
          '%prefix%': {get_param: InternalPrefix}
          '%password%': {get_attr: [AdminPassword, value]}
