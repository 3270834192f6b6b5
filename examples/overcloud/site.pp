# Every node runs this once in each step. A step includes the classes that hiera
# lists under step1_classes, step2_classes and so on, and those of earlier steps.
# Heat's input arrives as a fact, and so $step is taken.
$current = Integer($facts['step'])

Integer[1, $current].each |$number| {
  include lookup("step${number}_classes", Array[String], 'unique', [])
}

file { '/etc/motd':
  content => "${lookup('role')} at ${lookup('internal_ip')}: ${lookup('motd', String, 'first', 'managed by Heat')}\n",
}

exec { 'note the step':
  command  => "echo \"$(date -u +%s) step ${current}\" >>/var/log/overcloud-steps.log",
  provider => shell,
}
