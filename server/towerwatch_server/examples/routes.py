"""What a run made of its examples."""

from fastapi import APIRouter

router = APIRouter(tags=["examples"])
