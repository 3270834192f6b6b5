OVERCLOUD_TEST = go test -tags slow -count=1 -timeout 120m -v ./test/overcloud -run

.PHONY: e2e e2e-ironic e2e-ironic-images test-example e2e-fedora test-compute-image e2e-setup

e2e: e2e-setup ## Boot two guests from overcloud-full, and deploy them with real Heat and Puppet
	$(OVERCLOUD_TEST) TestTwoNodesOfOvercloudFull

e2e-ironic: e2e-setup ## Have real Ironic deploy two guests by BIOS and UEFI, and real Heat the example's stack on them
	scripts/install-packages scripts/packages/slow-ironic.txt
	$(OVERCLOUD_TEST) TestIronicAndHeatDeployTheExample

e2e-ironic-images: e2e-setup ## Have real Ironic deploy a partition image and an LVM image
	scripts/install-packages scripts/packages/slow-ironic.txt
	$(OVERCLOUD_TEST) TestIronicDeploysPartitionAndLVMImages

test-example: e2e-setup ## Create and scale the stack of examples/overcloud on real Heat, with mocks for the nodes, and compile its manifest
	$(OVERCLOUD_TEST) TestExample

e2e-fedora: e2e-setup ## Build "fedora puppet-agent vm" on the Fedora imitation, and deploy it with real Heat
	scripts/install-packages scripts/packages/slow-distros.txt
	$(OVERCLOUD_TEST) TestPuppetAgentOnFedoraStandIn

test-compute-image: test-setup ## Build "debian nova-compute nova-kvm", and have Nova read its rendered files
	$(OVERCLOUD_TEST) TestComputeImage

e2e-setup: test-setup
	scripts/install-packages scripts/packages/slow-agent.txt scripts/packages/slow-overcloud.txt
