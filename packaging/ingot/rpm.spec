Name: ingot
Version: %{package_version}
Release: 1
Summary: Builder of OpenStack images that needs no root
License: Apache-2.0
AutoReqProv: no
Requires: bash e2fsprogs shadow-utils
Recommends: git-core qemu-img
Conflicts: diskimage-builder

%description
Runs diskimage-builder's elements without root, loop devices or Python, and
lints, boots and uploads the result.

%install
cp -a "%{staged}/." "%{buildroot}"

%files
/usr/bin/*
/usr/libexec/ingot
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/ingot
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/ingot
%doc /usr/share/man/man1/*
