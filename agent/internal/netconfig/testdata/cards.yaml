# cards.python is what os-net-config 7113d91 (2026-04) writes for this with its
# ifcfg provider, when told of the same cards as addPCI makes up.
network_config:
  - {type: sriov_pf, name: eth0, numvfs: 4, mtu: 9000, ethtool_opts: speed 1000 duplex full}
  - {type: sriov_pf, name: eth1, numvfs: 4, promisc: false}
  - type: sriov_vf
    device: eth0
    vfid: 0
    vlan_id: 100
    qos: 2
    max_tx_rate: 100
    macaddr: "02:00:00:00:00:30"
    trust: true
    state: auto
    addresses: [{ip_netmask: 192.0.2.1/24}]
  - type: linux_bond
    name: bond0
    bonding_options: mode=active-backup
    members:
      - {type: sriov_vf, device: eth0, vfid: 1, primary: true}
      - {type: sriov_vf, device: eth1, vfid: 1}
  - type: ovs_bridge
    name: br-vf
    members: [{type: sriov_vf, device: eth0, vfid: 2, vlan_id: 7}]
  - type: ovs_user_bridge
    name: br-link
    ovs_extra: ["set port {name} tag=30"]
    addresses: [{ip_netmask: 198.51.100.1/24}]
    members:
      - type: ovs_dpdk_bond
        name: dpdkbond0
        mtu: 9000
        rx_queue: 2
        ovs_options: bond_mode=balance-slb
        members:
          - {type: ovs_dpdk_port, name: dpdk0, members: [{type: interface, name: eth2}]}
          - {type: ovs_dpdk_port, name: dpdk1, members: [{type: interface, name: eth3}]}
      - {type: vlan, vlan_id: 40}
  - type: ovs_user_bridge
    name: br-fast
    ovs_internal: false
    members:
      - type: ovs_dpdk_port
        name: dpdk2
        rx_queue_size: 1024
        tx_queue_size: 2048
        members: [{type: sriov_vf, device: eth1, vfid: 3, vlan_id: 8}]
  - {type: ib_interface, name: ib0, mtu: 2044}
  - {type: ib_child_interface, parent: ib0, pkey_id: 100, addresses: [{ip_netmask: 203.0.113.1/24}]}
