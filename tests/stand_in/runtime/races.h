// Finds two threads that touch the same memory with no barrier between, one of them changing it.
//
// Fibers take turns, so without this `sum += x` from many threads would give the right answer here
// and lose terms on a card. Threads may all write the same value.
#ifndef KILOCHAIN_STAND_IN_RACES_H
#define KILOCHAIN_STAND_IN_RACES_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace stand_in {

struct Access {
    uint64_t time;
    void *code; // A return address in the kernel.
    unsigned block;
    uint16_t thread;
    bool is_write;
};

struct Race {
    const void *address;
    Access earlier, later;
};

class RaceDetector {
  public:
    void begin_launch() { launch_began_ = ++time_; }
    void begin_block(unsigned block);
    void pass_barrier() { barrier_passed_ = ++time_; }
    void pass_warp_barrier(int warp) { warp_barrier_passed_[warp] = ++time_; }

    // Just before the access, of at most 8 bytes.
    void note(const void *address, size_t bytes, bool is_shared, int thread, bool is_write,
              void *code);

    // After a thread has had its turn, when it is known which of its writes changed anything.
    std::optional<Race> end_turn();

  private:
    struct History {
        const void *address;
        Access write, read; // The latest write, and the first read that is not yet ordered.
    };

    struct Suspect {
        Race race;
        size_t bytes;
        uint64_t value; // Before the later access.
    };

    bool is_ordered(const Access &earlier, int thread, bool is_shared) const;

    // An address evicts any other of the same hash, which may hide a race but never invents one.
    static constexpr size_t HISTORIES = 1 << 17;
    std::vector<History> histories_ = std::vector<History>(HISTORIES);
    std::vector<Suspect> suspects_;
    uint64_t time_ = 0, launch_began_ = 0, block_began_ = 0, barrier_passed_ = 0;
    uint64_t warp_barrier_passed_[32] = {};
    unsigned block_ = 0;
};

} // namespace stand_in

#endif
