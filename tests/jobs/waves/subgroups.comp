#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

// Each operation is compared with a loop over the wave's threads. Every third thread sits out, and the last wave is
// not full. Each check that passes adds one to its own count.
const uint THREADS = 150;
layout(local_size_x = THREADS) in;
layout(std430, binding = 0) buffer Passed { uint passed[]; };

bool takes_part(uint thread) { return thread % 3 != 0 && thread < THREADS; }
int value(uint thread) { return int(thread * 37 % 101) - 50; }

uint checks = 0;
void check(bool holds) { atomicAdd(passed[checks++], uint(holds)); }

void main()
{
    uint me = gl_LocalInvocationIndex, lane = me % gl_SubgroupSize, start = me - lane;
    if (!takes_part(me))
        return;
    int mine = value(me), sum = 0, before = 0, least = 99, most = -99, bits = 0, cluster = 0;
    uint first = THREADS, last = 0, count = 0, count_before = 0;
    uvec4 positive = uvec4(0), lower = uvec4(0);
    for (uint i = 0; i < gl_SubgroupSize; i++) {
        lower[i / 32] |= uint(i < lane) << i % 32;
        if (!takes_part(start + i))
            continue;
        int other = value(start + i);
        sum += other;
        before += i < lane ? other : 0;
        cluster += i / 4 == lane / 4 ? other : 0;
        least = min(least, other);
        most = i <= lane ? max(most, other) : most;
        bits ^= other;
        first = min(first, i);
        last = i;
        positive[i / 32] |= uint(other > 0) << i % 32;
        count += uint(other > 0);
        count_before += uint(other > 0 && i < lane);
    }

    uvec4 ballot = subgroupBallot(mine > 0), everyone = subgroupBallot(true);
    check(gl_SubgroupInvocationID == lane && gl_SubgroupID == me / gl_SubgroupSize &&
          gl_NumSubgroups == (THREADS - 1) / gl_SubgroupSize + 1);
    check(gl_SubgroupLtMask == lower && (gl_SubgroupLeMask & gl_SubgroupGeMask) == gl_SubgroupEqMask &&
          subgroupBallotBitCount(gl_SubgroupGtMask) == gl_SubgroupSize - 1 - lane);
    check(subgroupElect() == (lane == first));
    check(ballot == positive);
    check(subgroupInverseBallot(ballot) == (mine > 0));
    check(subgroupBallotBitCount(ballot) == count && subgroupBallotExclusiveBitCount(ballot) == count_before);
    check(subgroupBallotFindLSB(everyone) == first && subgroupBallotFindMSB(everyone) == last);
    check(subgroupAny(mine > 0) == (count > 0));
    check(subgroupAll(mine > -40) == (least > -40));
    check(subgroupAllEqual(vec2(start, lane)) == (first == last));
    check(subgroupBroadcastFirst(double(mine)) == value(start + first));
    check(subgroupAdd(vec2(mine, 1)).x == sum);
    check(subgroupExclusiveAdd(mine) == before);
    check(subgroupInclusiveMax(mine) == most);
    check(subgroupMin(float(mine)) == least);
    check(subgroupXor(mine) == bits);
    check(subgroupXor(mine > 0) == (count % 2 == 1));
    check(subgroupClusteredAdd(mine, 4) == cluster);
    check(subgroupShuffle(mine, last) == value(start + last));
    check(subgroupShuffleUp(mine, 3) == value(me - 3) || lane < 3);
    check(subgroupQuadSwapDiagonal(mine) == value(me ^ 3) || !takes_part(me ^ 3));
}
