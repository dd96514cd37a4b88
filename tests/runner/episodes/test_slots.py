import asyncio

from gyges._runner.episodes.player import Slots


def test_the_earliest_block_is_never_kept_out_and_goes_first():
    async def main():
        slots, started, may_end = Slots(2), [], asyncio.Event()

        async def episode(block):
            async with slots.taken(block):
                started.append(block)
                await may_end.wait()

        tasks = [asyncio.create_task(episode(block)) for block in (5, 5, 7, 6, 3, 3, 4)]
        await asyncio.sleep(0.01)
        assert started == [5, 5, 3]
        tasks.pop().cancel()
        may_end.set()
        await asyncio.gather(*tasks)
        assert started == [5, 5, 3, 3, 6, 7]

    asyncio.run(main())
