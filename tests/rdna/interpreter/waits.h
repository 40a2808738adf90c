// A memory instruction takes effect at once, but its registers may not be touched until the wave
// has waited for it.
#pragma once

#include "wave.h"

namespace rdna {

// Puts the wave's current instruction in flight.
InFlight& issue(Wave& wave, Counter counter, bool writes);

// The same for a scalar load, which makes no trip for lines that the wave has asked for before.
void issue_scalar_load(Wave& wave, Span read);

// Until at most so many are in flight.
void wait(Wave& wave, Counter counter, u32 most);

[[noreturn]] void fail_for_lack_of_wait(const Wave& wave, const Registers& touched);

// Keeps the longer.
void lengthen(std::shared_ptr<const Trip>& chain, const std::shared_ptr<const Trip>& other);

}  // namespace rdna
