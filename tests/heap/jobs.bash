# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Real programs, whose output and status must not change when they are tracked.

# Each job runs in a shell of its own. Those that can, read the C library.
job_git() {
	git hash-object "$LIBC" && git hash-object missing
}

# The linker copies from the files that it maps.
job_gcc() {
	echo 'int main(void) { return 7; }' >small.c
	gcc -o small small.c &&
		ld -r -b binary -z noexecstack -o wrapped.o "$LIBC" &&
		cksum small wrapped.o && ./small
}

job_python3() {
	/usr/bin/python3 -I -S -c 'if True:
		import mmap, sys, zlib
		file = open(sys.argv[1])
		view = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
		print(zlib.crc32(view), len({str(i): i for i in range(5000)}))
		sys.exit(3)' "$LIBC"
}

job_perl() {
	perl -e 'my %seen = map { $_ => "x" x $_ } 1 .. 500;
		fork ? wait : exit 5;
		print length(join "", values %seen), " $?\n";
		exit 4'
}

job_sqlite3() {
	sqlite3 :memory: "create table t as select value v
		from generate_series(1, 2000); create index i on t(v);
		select sum(v), hex(sha3(readfile('$LIBC'))) from t; select wrong"
}

job_redis() {
	local cli=(redis-cli -s redis.socket)

	rm -f dump.rdb
	# redis-tools has the server, under another name.
	(exec -a redis-server redis-check-rdb --port 0 --save "" \
		--unixsocket redis.socket >/dev/null) &
	wait_until "${cli[@]}" ping 2>/dev/null
	printf 'rpush list item%d\n' {1..100} | "${cli[@]}"
	"${cli[@]}" bgsave
	wait_until test -e dump.rdb
	"${cli[@]}" lrange list 0 -1
	"${cli[@]}" shutdown
	wait $!
}

job_nginx() {
	local file

	mkdir -p site
	cp "$LIBC" site/libc
	cat >nginx.conf <<-EOF
		$([ $EUID != 0 ] || echo "user root;")
		daemon off; worker_processes 2; pid nginx.pid;
		events {}
		http {
			access_log off; log_not_found off;
			$(printf '%s_temp_path temp; ' client_body proxy fastcgi \
				uwsgi scgi)
			server { listen unix:$PWD/nginx.socket; root site; }
		}
	EOF
	PATH=$PATH:$PROGRAMS nginx -p "$PWD" -c nginx.conf -e stderr &
	wait_until test -s nginx.pid
	for file in libc missing libc; do
		perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new("nginx.socket");
			print $s "GET /$ARGV[0]\r\n"; print <$s>' $file | cksum
	done
	kill -QUIT $!
	wait $!
}

export -f wait_until job_{git,gcc,python3,perl,sqlite3,redis,nginx}
export LIBC

# check_launched NAME: also sets job, and want to what it does untraced.
check_launched() {
	job="job_$1 >result 2>&1; echo status \$? >>result"
	"${AS_USER:-env}" bash -c "$job"
	want=$(<result)
	check_no_match "$1 runs untraced" '^status 12[67]|not found$' "$want"
	rm result
	track bash -c "$job"
	check_eq "$1, launched" "$want" "$(<result)"
	check_match "and is tracked" '^alloc_size' "$(<report)"
	check_match "with no loss" 'Lost events: 0\.$' "$(<report)"
	rm result
}
