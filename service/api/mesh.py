"""How the points of a face's mesh are joined. That is no secret, so it needs no key."""

from fastapi import APIRouter, Request

from service.api.access import runtime_of
from service.api.errors import problems
from service.api.schemas import Mesh

router = APIRouter(tags=["frames"], responses=problems(403))


@router.get("/v1/mesh")
async def get_mesh(request: Request) -> Mesh:
    """The triangles of the mesh, which are the same for every face."""
    return Mesh(triangles=runtime_of(request).models.mesh.triangles.tolist())
