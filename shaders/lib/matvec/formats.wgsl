// The weights' format, as `matvec/blocks` describes one.

#if IS_Q4_0
#import matvec/q4_0
#endif
#if HAS_MINIMA
#import matvec/q4_k
#endif
#if IS_Q6_K
#import matvec/q6_k
#endif
#if IS_Q8_0
#import matvec/q8_0
#endif
#if FLOAT_WEIGHTS
#import matvec/floats
#endif

const BLOCK_PIECES = BLOCK_QUADS / (GROUPS * WORDS);
