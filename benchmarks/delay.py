"""A slow network on one machine: a local proxy that holds back every packet."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace


@contextmanager
def delaying_proxy(port):
    """Yields its `port`, and the `milliseconds` that it adds there and back, which may be set."""
    link, loop = SimpleNamespace(milliseconds=0), asyncio.new_event_loop()

    async def carry(reader, writer):
        due = 0
        with suppress(ConnectionError):
            while packet := await reader.read(2**20):
                due = max(due + 1e-6, loop.time() + link.milliseconds / 2000)  # always in order
                loop.call_at(due, writer.write, packet)
        loop.call_at(due + 1e-6, writer.close)

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0))
    link.port = server.sockets[0].getsockname()[1]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield link
    finally:
        loop.call_soon_threadsafe(server.close)
