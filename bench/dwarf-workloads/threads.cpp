// SPDX-License-Identifier: GPL-2.0
// Threads that spend their time in inlined templates. Also what the compilers compile.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

static size_t round_of_work(std::mt19937 &random)
{
	static const std::regex pattern("w([0-9]+)7[0-9]*");
	std::unordered_map<unsigned int, std::vector<unsigned int>> buckets;
	std::map<std::string, unsigned int> counts;
	std::vector<unsigned int> numbers(20000);
	size_t total = 0;

	std::generate(numbers.begin(), numbers.end(), [&] { return random() % 5000; });
	for (unsigned int number : numbers) {
		buckets[number % 257].push_back(number);
		counts["w" + std::to_string(number)]++;
	}
	std::sort(numbers.begin(), numbers.end());
	for (auto &[key, bucket] : buckets) {
		std::stable_sort(bucket.begin(), bucket.end(), std::greater<>());
		total += std::accumulate(bucket.begin(), bucket.end(), key);
	}
	for (const auto &[word, count] : counts) {
		std::ostringstream line;

		line << word << count;
		total += std::regex_match(line.str(), pattern);
	}
	return total;
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? std::atoi(argv[1]) : 1;
	std::vector<size_t> totals(4);
	std::vector<std::thread> threads;

	for (size_t i = 0; i < totals.size(); i++) {
		threads.emplace_back([&, i] {
			std::mt19937 random(i);

			for (int round = 0; round < rounds; round++)
				totals[i] += round_of_work(random);
		});
	}
	for (auto &thread : threads)
		thread.join();
	std::printf("%zu\n", std::accumulate(totals.begin(), totals.end(), size_t(0)));
}
