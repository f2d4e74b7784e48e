family! {
    "ranks";
    /// The threads of a block, and the most words that one launch describes a call with.
    const RANK_THREADS = 32;
    /// The limbs of an exact sum between ranks: one for each bit of its flags, and one for each digit.
    const SUM_LIMBS = 32 + 68;

    kernel BEGIN = "begin_collective" for addresses;
    kernel DESCRIBE = "describe_collective" for addresses;
    kernel END = "end_collective" for addresses;
    kernel SPREAD = "spread_sums" for addresses;
    kernel CARRY = "carry_sums" for addresses;
}
