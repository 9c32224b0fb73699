"""A wide table of operators, whose backward formulas each use what they saved in their own way."""

from __future__ import annotations

import re

from ..builder import Builder, statement
from .tensors import differentiable, table

_LINALG = table("""
    det({a}); slogdet({a}); inv({a}); solve({a}, {b}); solve({a}, {b}, left=False); pinv({a})
    cholesky({a} @ {a}.t() + torch.eye(2)); lu({a}); lu_factor({a}); svdvals({a}); eigvalsh({a})
    matrix_power({a}, 3); matrix_norm({a}, 2); vector_norm({a}, 3); multi_dot([{a}, {b}, {c}])
    solve_triangular({a}, {b}, upper=True); lstsq({a}, {b}, driver='gels')[0]; vecdot({a}, {b})
    householder_product({a}, {b}[0]); lu_solve(*torch.linalg.lu_factor({a}), {b}); eigvals({a})
    vander({a}); matrix_exp({a}.tanh()); cond({a}, 'fro'); tensorinv({a}, 1); inv_ex({a})
    tensorsolve({a}, {b}[0]); qr({a} + torch.eye(*{a}.shape[-2:]).type_as({a}), 'complete')
    matrix_norm({a}, 'nuc'); solve_ex({a}, {b})
""")
_FUNCTIONAL = table("""
    gelu({a}); silu({a}); elu({a}); mish({a}); logsigmoid({a}); softplus({a}); glu({a})
    hardtanh({a}); prelu({a}, {b}[0]); log_softmax({a}, 0); layer_norm({a}, (2,), {b}[0], eps=0.1)
    batch_norm({a}, torch.zeros(2), torch.ones(2), {b}[0], training=True, eps=0.1)
    batch_norm({a}, torch.zeros(2), torch.ones(2), {b}[0]); rrelu({a}, training=True)
    group_norm({a}[None], 1, {b}[0], eps=0.1); hardswish({a}); celu({a}); softshrink({a})
    rms_norm({a}, (2,), {b}[0], 0.1); conv1d({a}[None], {b}[None]); smooth_l1_loss({a}, {b})
    conv_transpose1d({a}[None], {b}[:, None]); pdist({a}); gumbel_softmax({a})
    embedding_bag(torch.tensor([[0, 1]]), {a}, mode='max'); cosine_similarity({a}, {b})
    embedding_bag(torch.tensor([[0, 1], [1, 1]]), {a}, mode='sum', per_sample_weights={b})
    embedding_bag(torch.tensor([[0, 1], [1, 1]]), {a}); embedding(torch.tensor([[0, 1]] * 2), {a})
    multilabel_margin_loss({a}, torch.tensor([[0, -1], [1, 0]])); huber_loss({a}, {b})
    multi_margin_loss({a}, torch.tensor([0, 1])); nll_loss({a}, torch.tensor([1, 0]))
    ctc_loss({a}.reshape(2, 1, 2), torch.tensor([[1]]), [2], [1])
    soft_margin_loss({a}, {b}.detach())
    binary_cross_entropy_with_logits({a}, {b}); binary_cross_entropy({a}.sigmoid(), {b}.sigmoid())
    alpha_dropout({a}, training=True); linear({a}, {b}, {c}[0]); bilinear({a}, {b}, {c}[None])
    hardsigmoid({a}); hardshrink({a}); leaky_relu({a}); threshold({a}, 0.1, 2); selu({a})
    gelu({a}, approximate='tanh'); kl_div({a}, {b}.exp(), reduction='sum'); l1_loss({a}, {b})
    mse_loss({a}, {b}, reduction='none'); poisson_nll_loss({a}, {b}); max_pool1d({a}[None], 2)
    nll_loss({a}, torch.tensor([1, 0]), {b}[0].detach().exp(), reduction='none')
    cross_entropy({a}, {b}.softmax(1), label_smoothing=0.1)
    embedding_bag(torch.tensor([0, 1, 1]), {a}, torch.tensor([0, 1]), mode='mean', padding_idx=0)
    embedding(torch.tensor([[0, 1], [1, 1]]), {a}, scale_grad_by_freq=True)
    multi_margin_loss({a}, torch.tensor([0, 1]), 2, 1.0, {b}[0].detach().exp(), reduction='none')
""")
# _weight_norm checks no shapes. kron saves its inputs so that a later change goes unnoticed.
_OTHERS = table("""
    {a}.cumprod(0); {a}.logcumsumexp(0); {a}.median(0); {a}.kthvalue(1); {a}.amax(0); {a}.mode()
    {a}.var(0); {a}.quantile(0.3); {a}.renorm(2, 0, 1); {a}.atan2({b}); {a}.hypot({b}); {a}.det()
    {a}.softmax(0); {a}.prod(0); {a}.cummin(1); {a}.nanmedian(); {a}.xlogy({b}.exp())
    {a}.gather(0, torch.tensor([[1, 0]])); {a}.take(torch.tensor([1])); {a}.masked_select({b} > 0)
    {a}.scatter_reduce(0, torch.tensor([[1, 0]]), {b}, 'prod'); {a}.masked_scatter({a} > 0, {b})
    {a}.index_reduce(0, torch.tensor([1, 1]), {b}, 'amax'); {a}.put(torch.tensor([1]), {b}[0, :1])
    {a}.as_strided_scatter({b}[0], (2,), (1,)); {a}.as_strided((2,), (2,)) * {b}; {a}.logdet()
    torch.fft.rfft({a}); torch.polar({a}, {b}); torch.native_dropout({a}, 0.5, True); {a}.div({b})
    torch.sparse.mm({a}.to_sparse(), {b}); torch.sparse.softmax({a}.to_sparse(), 0); {a}.dist({b})
    torch._weight_norm({a}, {a}.flatten(1)[:, :1] + {b}.sum()); {a}.clone().kron({b}.clone())
    torch.baddbmm({a}, {b}[None], {c}[None]); {a}.copysign({b})
    torch._foreach_norm([{a}, {b}]); torch.cholesky_solve({a}, {b}); {a}.exp().pow({b})
    torch.triangular_solve({a}, {b}); torch.cdist({a}, {b} + 1, 3); torch.ormqr({a}, {b}[0], {c})
    torch.segment_reduce({a}, 'max', lengths=torch.tensor([2])); torch.cholesky_inverse({a})
    torch.fake_quantize_per_tensor_affine({a}, 0.1, 0, -5, 5); torch.normal({a}, {b}.exp())
    torch._foreach_pow([{a}.exp()], [{b}]); torch._foreach_addcmul([{a}], [{b}], [{c}])
    torch._standard_gamma({a}.exp()); torch.conv_tbc({a}[:, None], {b}[None], {c}[0])
    {a}.index_select(0, torch.tensor([1, 1])); {a}.index_copy(0, torch.tensor([1, 0]), {b})
    {a}.index_add(0, torch.tensor([1, 1]), {b}); {a}.scatter_add(0, torch.tensor([[1, 0]]), {b})
    {a}.index_put((torch.tensor([0, 0]),), {b}, True); {a}.take_along_dim(torch.tensor([[1, 0]]), 0)
    {a}.repeat_interleave(torch.tensor([1, 2]), 0); {a}.nansum(0); {a}.fmax({b}); {a}.sgn()
    {a}.logaddexp({b}); {a}.sigmoid().logit(); {a}.sinc(); {a}.remainder({b}); {a}.angle()
    {a}.addr({b}[0], {c}[0]); {a}.addmv({b}, {c}[0]); {a}.addbmm({b}[None], {c}[None]); {a}.cov()
    torch.fft.irfft2({a}); torch.stft({a}.flatten(), 2, 1, window={b}[0], return_complex=True)
    torch.sparse.addmm({a}, {b}.to_sparse(), {c}); torch.sparse.log_softmax({a}.to_sparse(), 0)
    torch.sparse.sampled_addmm({a}.to_sparse_csr(), {b}, {c}); torch.sparse.sum({a}.to_sparse(), 0)
    torch.sparse.mm({a}.to_sparse_csr(), {b}, 'amax'); {a}.sparse_mask({b}.detach().to_sparse())
    torch._foreach_lerp([{a}], [{b}], [{c}]); torch._foreach_maximum([{a}], [{b}])
    torch._foreach_max([{a}, {b}]); torch._foreach_div([{a}], [{b}.exp()])
    torch._masked_softmax({a}, {b} > 1, 1, 2); torch._sample_dirichlet({a}.exp())
""")
OPERATORS = [
    *(f"torch.linalg.{each}" for each in _LINALG),
    *(f"torch.nn.functional.{each}" for each in _FUNCTIONAL),
    *_OTHERS,
]
# {a} and {b} have four dimensions here. These ops have a kernel for each memory format.
ON_IMAGES = [
    f"torch.nn.functional.{each}"
    for each in table("""
    conv2d({a}, {b}); conv2d({a}, {b}[:, :1], groups=2); conv_transpose2d({a}, {b})
    max_pool2d({a}, 2, 1); avg_pool2d({a}, 2, 1); adaptive_max_pool2d({a}, 2); max_pool3d({a}, 2, 1)
    adaptive_avg_pool2d({a}, 2); fractional_max_pool2d({a}, 1, (2, 2)); adaptive_max_pool3d({a}, 2)
    fractional_max_pool3d({a}, 1, (1, 2, 2)); avg_pool3d({a}, 2, 1); pixel_unshuffle({a}, 1)
    max_unpool2d(*torch.nn.functional.max_pool2d({a}, 2, return_indices=True), 2)
    interpolate({a}, 4, mode='bilinear'); grid_sample({a}, {b}[..., :2]); unfold({a}, 2)
    pad({a}, (1, 1, 1, 1), 'reflect'); pad({a}, (1, 1, 1, 1), 'replicate'); dropout2d({a})
    batch_norm({a}, None, None, {b}[0, :, 0, 0], training=True); instance_norm({a})
    batch_norm({a}, torch.zeros(2), torch.ones(2), {b}[0, :, 0, 0]); prelu({a}, {b}[0, :, 0, 0])
    group_norm({a}, 2, {b}[0, :, 0, 0]); layer_norm({a}, (3,), {b}[0, 0, 0]); softmax({a}, 1)
    rms_norm({a}, (3,), {b}[0, 0, 0]); local_response_norm({a}, 2); logsigmoid({a}); glu({a}, 1)
    scaled_dot_product_attention({a}, {b}, {a}.sin()); cross_entropy({a}, ({b}[:, 0] > 0).long())
    ctc_loss({a}[0].permute(1, 0, 2), torch.tensor([[1, 2], [2, 0]]), [3, 3], [2, 1])
    interpolate({a}, 4, mode='bicubic', antialias=True); interpolate({a}, 4); lp_pool2d({a}, 2, 2)
    conv3d({a}[None], {b}[None]); conv2d({a}, {b}[..., :2, :2], dilation=2); channel_shuffle({a}, 2)
    adaptive_avg_pool3d({a}, 2); log_softmax({a}, 1); fold({a}[0], (3, 1), 1); gelu({a})
    grid_sample({a}[None], {b}[None]); nll_loss({a}, ({b}[:, 0] > 0).long(), reduction='none')
    max_unpool3d(*torch.nn.functional.max_pool3d({a}, 2, return_indices=True), 2)
    scaled_dot_product_attention({a}, {b}, {a}.sin(), {b}.detach()); hardswish({a})
    """)
]
_FORMS = ["", "", ".t()", ".float()", " * (1 + 1j)"]
_IMAGE_FORMS = ["", ".contiguous(memory_format=torch.channels_last)", ".transpose(2, 3)"]


def kind_of(template: str) -> str:
    """`operator:det`, after the outermost call."""
    names = re.findall(
        r"(\w+)\(\)", re.sub(r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "()", template)
    )
    return f"operator:{names[-1]}"


def fitting_inputs(b: Builder) -> tuple[str, str, str]:
    """An operator's template, and two new tensors that it accepts."""
    images = b.chance(0.3)
    shape = "2, 2, 3, 3" if images else "2, 2"
    form = b.pick(_IMAGE_FORMS) + b.pick(["", ".float()"]) if images else b.pick(_FORMS)
    names = []
    for _ in range(2):
        (name,) = b.result("plain", f"torch.randn({shape}, requires_grad=True)")
        names += b.result("plain", name + form, pure=True) if form else [name]
    return b.pick(ON_IMAGES if images else OPERATORS), names[0], names[1]


def operator_on_new_tensors(b: Builder) -> None:
    template, first, second = fitting_inputs(b)
    b.focus += b.result(kind_of(template), template.format(a=first, b=second, c=second), pure=True)


@statement(share=0.2)
def operator(b: Builder) -> None:
    template = b.pick(OPERATORS)
    # On early releases, some ops read past the end of an empty tensor.
    first = b.tensor(lambda each: differentiable(each) and each.numel()) + b.pick(["", "", ".t()"])
    b.focus += b.result(kind_of(template), b.fill(template, a=first), pure=True)
