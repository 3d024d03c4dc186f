#' Signalling within each cluster
#'
#' Lists the ligand-receptor pairs that the cells of a cluster use among
#' themselves, as in section 2.6.2 of the CeiTEA paper. If CellChat has not
#' inferred the interactions yet, that is done first.
#'
#' @param chat A CellChat object from [toCellChat()], a list of them by
#'   condition, or a table from `CellChat::subsetCommunication()`.
#' @param within Whether to keep only the interactions whose source and target
#'   are the same cluster.
#' @param by `"interaction"` for a row per ligand-receptor pair, or `"pathway"`
#'   for the sum over each pathway's pairs.
#' @param exclude Pathways to leave out, in any letter case. The paper leaves
#'   out `c("LAMININ", "COLLAGEN")`, which most of its clusters share.
#' @param min.cells Clusters of this many cells or fewer have no interactions.
#'   The paper uses 3, and CellChat 10.
#' @param ... Passed to `CellChat::computeCommunProb()`. If any is given, the
#'   interactions are inferred anew.
#'
#' @return A data frame of the significant interactions, by cluster and then by
#'   falling `prob`. It has the columns of `CellChat::subsetCommunication()`,
#'   or by pathway `source`, `target`, `pathway_name`, `prob` and `n_pairs`.
#'   For a list of objects, it starts with the column `condition`.
#'
#' @examples
#' found <- data.frame(
#'     source = c("C1", "C1", "C1", "C2"), target = c("C1", "C1", "C2", "C2"),
#'     interaction_name = c("MDK_NCL", "MDK_SDC2", "MDK_NCL", "LAMB1_CD44"),
#'     pathway_name = c("MK", "MK", "MK", "LAMININ"),
#'     prob = c(0.1, 0.3, 0.2, 0.1)
#' )
#' clusterSignaling(found)
#' clusterSignaling(found, by = "pathway", exclude = "Laminin")
#' @export
clusterSignaling <- function(chat, within = TRUE,
                             by = c("interaction", "pathway"), exclude = NULL,
                             min.cells = 3, ...) {
    by <- match.arg(by)
    if (is.list(chat) && !is.data.frame(chat)) {
        tables <- lapply(.byCondition(chat), clusterSignaling,
            within = within, by = by, exclude = exclude,
            min.cells = min.cells, ...
        )
        condition <- factor(names(tables), names(tables))
        return(data.frame(
            condition = rep(condition, vapply(tables, nrow, integer(1))),
            do.call(rbind, unname(tables))
        ))
    }
    found <- if (is.data.frame(chat)) {
        chat
    } else {
        .significant(.inferred(chat, min.cells, ...))
    }
    absent <- setdiff(
        c("source", "target", "pathway_name", "prob"), names(found)
    )
    if (length(absent)) {
        stop("The table of interactions lacks ", .quoted(absent), ".",
            call. = FALSE)
    }
    own <- as.character(found$source) == as.character(found$target)
    wanted <- !toupper(found$pathway_name) %in% toupper(exclude)
    found <- found[wanted & (own | !within), , drop = FALSE]
    if (by == "pathway") {
        found <- .byPathway(found)
    }
    found <- found[order(found$source, found$target, -found$prob), ]
    rownames(found) <- NULL
    found
}

#' Merge the CellChat objects of several conditions
#'
#' CellChat compares conditions by the position of each group, which goes wrong
#' when they lack different groups. This gives every condition all the groups,
#' in one order, and then merges them. Interactions are inferred first where
#' that has not been done.
#'
#' @param chats The list that [toCellChat()] returns with `split.by`.
#' @inheritParams clusterSignaling
#'
#' @return A merged CellChat object, for `CellChat::compareInteractions()`,
#'   `CellChat::netVisual_diffInteraction()` and the like.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' inputs <- cellChatInput(sce, split.by = "condition")
#' lapply(inputs, function(input) table(input$meta$all_labels))
#'
#' if (requireNamespace("CellChat", quietly = TRUE)) {
#'     # The simulated genes borrow the names of real ligands and receptors.
#'     known <- CellChat::extractGene(CellChat::CellChatDB.human)
#'     rownames(sce) <- known[seq_len(nrow(sce))]
#'     mergeConditions(toCellChat(sce, split.by = "condition"), nboot = 5)
#' }
#' @export
mergeConditions <- function(chats, min.cells = 3, ...) {
    .needPackage("CellChat")
    groups <- if (is.list(chats) && length(chats) > 1) {
        unique(lapply(chats, function(chat) levels(chat@meta$all_labels)))
    }
    if (length(groups) != 1 || is.null(groups[[1]])) {
        stop(
            "'chats' must be two or more conditions from one call of ",
            "toCellChat() with 'split.by'.",
            call. = FALSE
        )
    }
    chats <- lapply(.byCondition(chats), .inferred, min.cells, ...)
    utils::capture.output(suppressMessages({
        chats <- lapply(chats, .liftCellChat, groups[[1]])
        merged <- CellChat::mergeCellChat(chats, add.names = names(chats))
    }))
    merged
}

.liftCellChat <- function(chat, groups) {
    chat <- CellChat::aggregateNet(CellChat::computeCommunProbPathway(chat))
    CellChat::liftCellChat(chat, groups)
}

.byCondition <- function(chats) {
    if (is.null(names(chats))) {
        names(chats) <- seq_along(chats)
    }
    chats
}

.inferred <- function(chat, min.cells, ...) {
    if (!inherits(chat, "CellChat") || chat@options$mode != "single") {
        stop(
            "'chat' must come from toCellChat(), and not be merged.",
            call. = FALSE
        )
    }
    .needPackage("CellChat")
    utils::capture.output({
        if (is.null(chat@net$prob) || ...length()) {
            chat <- CellChat::computeCommunProb(chat, ...)
        }
        chat <- CellChat::filterCommunication(chat, min.cells = min.cells)
    })
    chat
}

# CellChat stops where nothing is significant, which is a result like any other.
.significant <- function(chat) {
    if (any(chat@net$prob > 0 & chat@net$pval < 0.05)) {
        return(CellChat::subsetCommunication(chat, thresh = 0.05))
    }
    chat@net$prob[1] <- 1
    chat@net$pval[1] <- 0
    CellChat::subsetCommunication(chat)[0, ]
}

.byPathway <- function(found) {
    pathways <- found[c("source", "target", "pathway_name")]
    key <- do.call(paste, c(pathways, sep = "\r"))
    group <- factor(key, unique(key))
    data.frame(
        pathways[!duplicated(key), ],
        prob = vapply(split(found$prob, group), sum, numeric(1)),
        n_pairs = tabulate(group, nlevels(group))
    )
}
