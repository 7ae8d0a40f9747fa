# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Real programs give the same output and status untraced, launched and attached.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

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
		user root; daemon off; worker_processes 2; pid nginx.pid;
		events {}
		http {
			access_log off; log_not_found off;
			$(printf '%s_temp_path temp; ' client_body proxy fastcgi \
				uwsgi scgi)
			server { listen 127.0.0.1:8080; root site; }
		}
	EOF
	PATH=$PATH:$PROGRAMS nginx -p "$PWD" -c nginx.conf -e stderr &
	wait_until test -s nginx.pid
	for file in libc missing libc; do
		busybox wget -q -O - http://127.0.0.1:8080/$file | cksum
	done
	kill -QUIT $!
	wait $!
}

export -f wait_until job_{git,gcc,python3,perl,sqlite3,redis,nginx}
export LIBC
load_memalloc start=0

# check_unchanged NAME
check_unchanged() {
	local name=$1 job want way

	job="job_$name >result 2>&1; echo status \$? >>result"
	bash -c "$job"
	want=$(<result)
	echo "$name: $(tail -n 3 result | xargs -0)"
	check_no_match "$name runs untraced" '^status 12[67]|not found$' "$want"

	for way in "" --uprobes; do
		rm result
		track $way bash -c "$job"
		check_eq "$name, launched $way" "$want" "$(<result)"
		check_match "and is tracked" '^alloc_size' "$(<report)"
	done

	rm result
	start_server bash -c "echo; read; $job"
	attach "$SERVER_PID"
	end_server
	wait "$TRACKER"
	check_eq "$name, attached" "$want" "$(<result)"
}
