#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace follows a program as strace does

# shellcheck source=lib/trace_live.sh disable=SC2154
. "$(dirname "$0")"/lib/trace_live.sh

command -v cc > /dev/null || skip "no C compiler"
tmp=$(realpath "$tmp")

# Usage: build STATEMENTS [CC_OPTION...]
build()
{
	{
		printf '#include <%s.h>\n' fcntl signal string sys/mman sys/wait unistd
		echo "int main(void) { $1; return 0; }"
	} | cc -w -x c -D_GNU_SOURCE -o "$tmp/prog" "${@:2}" - || exit 1
}

has_i386()
{
	[ "$(uname -m)" = x86_64 ] && (build '' -m32 2> /dev/null) && "$tmp/prog" && return
	left_out "no 32-bit programs"
	return 1
}

test_i386_arguments()
{
	has_i386 || return 0
	build 'char c; pread64(99, &c, 1, 0x500000007); lseek64(99, -2, SEEK_END);
	       mmap(0, 1, PROT_READ, MAP_SHARED, 99, 8192)' -m32
	trace -- "$tmp/prog"
	expect 'pread64\(fd: 99, buf: 0x[0-9a-f]{1,8}, count: 1, pos: 21474836487\)'
	expect '_llseek\(fd: 99, offset: -2, whence: END\)'
	expect 'mmap2\(len: 1, prot: READ, flags: SHARED, fd: 99, off: 0x2000\) += -1 EBADF'
	trace -e close,mmap2 -- "$tmp/prog"
	expect ' mmap2\('
	expect ' close\('
	expect_none ' (read|fork|brk)\('
	trace -e '!close' -- "$tmp/prog"
	expect ' read\('
	expect_none ' close\('
	has_augmenter || return 0
	build 'long r; asm volatile("int $0x80" : "=a"(r) : "a"(60), "b"(0xf00000053))'
	trace -- "$tmp/prog"
	expect ' umask\(mask: 83\)'
	build 'access("/from/i386", F_OK)' -m32
	trace -e access -- "$tmp/prog"
	expect 'filename: "/from/i386"'
}

# Each file is sought to its own number. The last stays open for a while.
test_descriptors()
{
	local events

	touch "$tmp/"{1,2,3,4}
	build 'char name[] = "1"; int fd;
	       for (int i = 0; i < 300; i++, name[0] = 49 + i % 3)
			fd = open(name, O_RDONLY), lseek(fd, i % 3 + 1, SEEK_SET), close(fd);
	       dup2(open("4", O_RDONLY), 1);
	       for (int i = 0; i < 30; i++) lseek(1, 4, SEEK_SET), usleep(10000)'
	for events in lseek,close,dup2,dup3 lseek syscalls:sys_enter_lseek; do
		trace -e "$events" -- env -C "$tmp" ./prog
		expect "lseek\(fd: 1<$tmp/4>, offset: 4,"
		! grep 'lseek(fd: [0-9]*<' "$tmp/out" | grep -Ev "<$tmp/(.)>, offset: \1," ||
			fail "Those are the wrong files"
		[ "$events" = syscalls:sys_enter_lseek ] || expect_none 'lseek\(fd: [0-9]+,'
	done

	build 'int p[2]; pipe(p); close(p[0]); close(memfd_create("a\nb", 0));
	       p[0] = open("1", O_RDONLY); unlink("1"); close(p[0]);
	       close(dup(open("/", O_RDONLY))); close(open("/proc/self/../version", O_RDONLY))'
	trace -e close,dup -- env -C "$tmp" ./prog
	expect 'dup\(fildes: [0-9]+</>\)'
	for name in 'pipe:\[[0-9]+\]' {'/memfd:a\\nb',"$tmp/1"}' \(deleted\)' / /proc/version; do
		expect "close\(fd: [0-9]+<$name>\)"
	done
}

test_unfinished_call()
{
	build 'if (!fork()) pause(); usleep(200000)'
	trace -e pause,ppoll -- "$tmp/prog"
	kill "$(sed -n 's,.* prog/\([0-9]*\) p[a-z]*(.*,\1,p' "$tmp/out")" || pkill -f "$tmp/prog"
	expect ' p(ause|poll)\(.*\) +\.\.\.$'
}

test_end_of_workload()
{
	trace -e close -- sh -c '(exit 1); exit 7'
	expect ' sh/[0-9]+ \+\+\+ exited with 7 \+\+\+$'
	expect_none 'exited with 1'
	trace -e close -- sh -c 'kill -KILL $$'
	expect '\+\+\+ killed by SIGKILL \+\+\+$'
}

has_augmenter()
{
	trace -e openat -- cat /dev/null
	grep -q 'filename: "' "$tmp/out" && return
	left_out "the BPF augmenter is not available"
	return 1
}

test_other_tracers()
{
	perf trace -e close -o /dev/null -- \
		perf stat -x, -e raw_syscalls:sys_enter -o "$tmp/out" -- sleep 0.01 2> /dev/null
	expect '^[1-9][0-9]+,'
	trace -e write,renameat* -- mv /nonexistent/a /nonexistent/b
	expect '"/nonexistent/a", .*"/nonexistent/b"'
}

test_strings()
{
	build 'mount("a", "/nonexistent", "c", 0, 0); syscall(SYS_pivot_root, "/no/d", "/no/e")' \
		-include sys/mount.h -include sys/syscall.h
	trace -e mount,pivot_root -- "$tmp/prog"
	expect 'dev_name: "a", dir_name: "/nonexistent", type: "c"'
	expect 'new_root: "/no/d", put_old: "/no/e"'
	build 'struct sockaddr a = { AF_UNIX, "\0a\n" }; connect(-1, &a, 5)' -include sys/socket.h
	trace -e connect -- "$tmp/prog"
	expect 'path: @a\\n \}'
}

test_children()
{
	trace -e openat -- sh -c '(cat /nonexistent/x; :); :'
	expect ' cat/[0-9]+ openat\(dfd: CWD, filename: "/nonexistent/x"'
}

test_untouched_page()
{
	printf '/nonexistent/y\0/bin/sh\0' > "$tmp/paths"
	build 'char *path[2]; int fd = open("paths", O_RDONLY);
	       for (int i = 0; i < 2; i++) path[i] = mmap(0, 30, PROT_READ, MAP_PRIVATE, fd, 0);
	       open(path[0], O_RDONLY); open((char *)8, O_RDONLY);
	       execl(path[1] + 15, "sh", "-c", ":", NULL)'
	trace -- env -C "$tmp" ./prog
	expect 'filename: "/nonexistent/y"'
	expect 'filename: 0x8\) += -1 EFAULT'
	! has_event sched/sched_prepare_exec || expect 'execve\(filename: "/bin/sh"'
}

test_argv()
{
	trace -e execve -- env "$(type -P true)" '' $'a"\n' "$(printf %0999d 0)" {1..500}
	expect 'argv: \["/[^"]*true", "", "a\\"\\n", "0{256}"\.\.\., "1", .*"60", \.\.\.\], envp: '
	expect 'execve\(filename: "/[^"]*env", argv: \["env", .* = 0$'
}

test_i386_arguments
test_unfinished_call
test_end_of_workload
has_augmenter || exit 0
test_other_tracers
test_strings
test_children
test_untouched_page
test_argv
test_descriptors
exit 0
