"""Publish what an instance needs to join the cluster at boot."""

from __future__ import annotations

from ....module_utils._core.results import Result
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._operations.publish import publish
from ..._operations.resolve.gather import cluster_of


@step("publish_join.publish", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def publish_token(context: Context) -> Result:
    return publish(context, context.api_by(cluster_of(context).route))


class PublishJoin(NodeWorkflow):
    name = "publish_join"
    api = ApiPolicy.NAMED
