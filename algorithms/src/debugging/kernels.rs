family! {
    "debugging";
    kernel COMPARE = "compare<{}>" for each;
    kernel FIND_NON_FINITE = "find_non_finite<{}>" for floats;
    kernel CHECKSUM = "checksum<{}>" for signless;
}
