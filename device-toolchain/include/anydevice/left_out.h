// Stands for a class that was left out of a program because the compiler had rejected it.
//
// A pointer to it compiles. Anything that depends on its members or its bases is an error, where an
// incomplete type would let a cast, an overload or a trait silently come out differently.
#pragma once

template <class Name>
struct anydevice_left_out {
    static_assert(sizeof(Name*) == 0, "this class was left out with the host code");
};
