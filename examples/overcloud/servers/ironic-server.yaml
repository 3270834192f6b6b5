heat_template_version: 2018-08-31
description: A server that you deploy with Ironic yourself, or point here with ingot enroll.

parameters:
  hostname: {type: string}
  image: {type: string}

resources:
  server:
    type: OS::Heat::DeployedServer
    properties:
      name: {get_param: hostname}
      software_config_transport: POLL_SERVER_HEAT
  # An output alone would show the server while its login is still empty.
  finished:
    type: OS::Heat::Value
    properties:
      value:
        id: {get_resource: server}
        hostname: {get_param: hostname}
        image: {get_param: image}
        # cloud-init writes the agent's login where Heat's own user data would.
        config_drive:
          meta_data: {hostname: {get_param: hostname}}
          user_data:
            list_join:
              - "\n"
              - - '#cloud-config'
                - write_files:
                    - path: /var/lib/heat-cfntools/cfn-init-data
                      permissions: '0600'
                      content: {list_join: ['', [os-collect-config: {get_attr: [server, os_collect_config]}]]}

outputs:
  server:
    value: {get_attr: [finished, value]}
