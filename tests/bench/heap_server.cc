// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: heap_server REQUESTS
//
// Two threads each serve a connection: they split its requests into fields, keep
// sessions in a table, and write replies. Each is its own client too, so that a
// machine with two CPUs runs both at once.
#include <cstdlib>
#include <map>
#include <string>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::vector<std::string> split(const std::string &text)
{
	std::vector<std::string> fields;

	for (size_t at = 0, end; (end = text.find('&', at)) != text.npos;
	     at = end + 1)
		fields.push_back(text.substr(at, end - at));
	return fields;
}

static std::string pass(int from, int to, const std::string &text)
{
	char bytes[4096];
	ssize_t length = write(from, text.data(), text.size()) < 0 ?
				 -1 :
				 read(to, bytes, sizeof(bytes));

	if (length < 0)
		abort();
	return std::string(bytes, length);
}

static void serve(long requests)
{
	std::map<std::string, std::vector<std::string>> sessions;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		abort();
	for (long i = 0; i < requests; i++) {
		std::string request = "session-identifier=" +
				      std::to_string(i * 7919 % 20011) + "&";
		std::string reply;

		for (long field = 0; field < 2 + i % 5; field++)
			request += "some-parameter-name=" +
				   std::to_string(i + field) + "&";
		auto fields = split(pass(ends[0], ends[1], request));

		for (const auto &field : sessions[fields[0]] = fields)
			reply += "<item>" + field + "</item>";
		pass(ends[1], ends[0], reply);
	}
}

int main(int argc, char **argv)
{
	long requests = argc > 1 ? atol(argv[1]) : 0;
	std::thread other(serve, requests);

	serve(requests);
	other.join();
	return 0;
}
