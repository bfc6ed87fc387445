#include "tests/stand_in/runtime/races.h"

#include <cstring>

using namespace stand_in;

void RaceDetector::begin_block(unsigned block) {
    block_ = block;
    block_began_ = ++time_;
    suspects_.clear();
}

inline bool RaceDetector::is_ordered(const Access &earlier, int thread, bool is_shared) const {
    if (earlier.time < block_began_) // Each block has shared memory of its own.
        return is_shared || earlier.time < launch_began_;
    const int warp = thread / 32;
    return earlier.thread == thread || earlier.time < barrier_passed_ ||
           (earlier.thread / 32 == warp && earlier.time < warp_barrier_passed_[warp]);
}

void RaceDetector::note(const void *address, size_t bytes, bool is_shared, int thread,
                        bool is_write, void *code) {
    const auto access = [&] { return Access{time_, code, block_, uint16_t(thread), is_write}; };
    const auto number = uintptr_t(address);
    History &history = histories_[(number / 8 + number % 8 * 16411) % HISTORIES];
    if (history.address != address) {
        history.address = address;
        history.write.time = history.read.time = 0;
    }

    const bool follows_write = is_ordered(history.write, thread, is_shared);
    const bool follows_read = is_ordered(history.read, thread, is_shared);
    if (!follows_write || (is_write && !follows_read)) {
        suspects_.push_back(
            {{address, follows_write ? history.read : history.write, access()}, bytes, 0});
        std::memcpy(&suspects_.back().value, address, bytes);
    }
    if (is_write)
        history.write = access();
    else if (follows_read)
        history.read = access();
}

std::optional<Race> RaceDetector::end_turn() {
    for (const auto &[race, bytes, value] : suspects_)
        if (!race.later.is_write || std::memcmp(&value, race.address, bytes) != 0)
            return race;
    suspects_.clear();
    return std::nullopt;
}
