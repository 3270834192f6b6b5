// Package chroot is the sandbox in which a build runs.
//
// [Start] runs the current program again inside new user, mount, PID, UTS and
// IPC namespaces, for root and other callers alike. The first process there
// exits when its pipe to the parent closes, and the kernel then removes every
// mount and process, even after SIGKILL. The second, the worker, calls [Enter]
// and runs commands on the host's files or chrooted into an image. Where /proc
// is masked there is no PID namespace, and the first process ends the others.
//
// The caller is root inside, and its subordinate ids are the other accounts.
// What the kernel refuses there (device nodes, privileged attributes, large
// ids) is caught by a seccomp filter and handed to a [Recorder].
//
// Importing this package lets it take over the process when the program is
// run under one of its private names.
package chroot
