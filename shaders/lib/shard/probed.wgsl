// What `shard/probe` leaves in scratch for `shard/weigh`: how many of the front's tokens there are,
// the best key, the filters' scale, how far they weigh, and then each token's key and id.
const PROBED_COUNT = 0u;
const PROBED_TOP = 1u;
const PROBED_SCALE = 2u;
const PROBED_REACH = 4u;
const PROBED_TOKENS = 6u;
