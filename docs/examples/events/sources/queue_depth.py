"""An event source for ansible-rulebook that tells when messages wait in an SQS queue. It receives none of them.

It needs boto3, a region in boto3's standard settings, and the permission sqs:GetQueueAttributes.
"""

import asyncio
import time

import boto3

POLL_SECONDS = 2
# Messages that the playbook leaves in the queue start it again only this often.
REMIND_SECONDS = 30
COUNT = "ApproximateNumberOfMessages"


async def main(queue, args):
    sqs, loop = boto3.client("sqs"), asyncio.get_running_loop()

    def count():
        return int(sqs.get_queue_attributes(QueueUrl=args["queue_url"], AttributeNames=[COUNT])["Attributes"][COUNT])

    told, told_at = 0, 0.0
    while True:
        waiting = await loop.run_in_executor(None, count)
        due = time.monotonic() - told_at >= REMIND_SECONDS
        if waiting > told or (waiting and due):
            await queue.put({"messages": waiting})
            told, told_at = waiting, time.monotonic()
        elif due:
            told = 0
        await asyncio.sleep(POLL_SECONDS)
